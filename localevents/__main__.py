from localevents.cli.app import main

main()
