from ramanscout_server.cli import main

main()
