from vlb.cli import main

main()
