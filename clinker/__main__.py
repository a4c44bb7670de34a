from clinker.cli.main import main

main()
