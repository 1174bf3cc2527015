"""The sections that set a study beside a published paper."""
