from overtone.cli.main import main

main()
