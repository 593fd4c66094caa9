from polylogit.cli import main

main()
