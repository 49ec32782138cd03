"""The sweep's master, at the given address. It answers each result with a task of like size."""

import socket
import sys

ECHO_PORT, DISCARD_PORT = 7, 9

if __name__ == "__main__":
    echo, discard = (socket.socket(type=socket.SOCK_DGRAM) for _ in range(2))
    echo.bind((sys.argv[1], ECHO_PORT))
    # Never read, so the kernel drops a flood and sends no error back.
    discard.bind((sys.argv[1], DISCARD_PORT))
    while True:
        echo.sendto(*echo.recvfrom(65536))
