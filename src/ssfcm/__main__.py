from ssfcm.cli.main import main

main()
