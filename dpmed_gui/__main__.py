from dpmed_gui.app import main

main()
