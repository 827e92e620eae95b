"""Stands in for a command, which the fork server at the address given first runs in its place."""

import marshal
import os
import socket
import sys

address, *command = sys.argv[1:]
with socket.socket(socket.AF_UNIX) as server:
    server.connect(address)
    socket.send_fds(server, [b"."], [0, 1, 2])
    server.sendall(marshal.dumps((command, os.getcwd(), dict(os.environ))))  # noqa: PTH109
    [status] = server.recv(1) or [1]
sys.exit(status)
