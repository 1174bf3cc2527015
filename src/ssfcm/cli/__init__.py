"""The ssfcm command."""
