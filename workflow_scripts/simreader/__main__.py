from simreader.cli import main

main()
