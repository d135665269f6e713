from qarp.cli import main

main()
