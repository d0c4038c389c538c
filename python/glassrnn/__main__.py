from glassrnn.cli import main

main()
