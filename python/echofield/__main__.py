"""`python -m echofield` is the command."""

from echofield_command import main

main()
