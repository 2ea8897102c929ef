from dpmed.cli import main

main()
