"""A DNS server on loopback, for which every name is 127.0.0.1."""

import socket
import struct

server = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
server.bind(("127.0.0.1", 53))
print("ready", flush=True)
while True:
    query, client = server.recvfrom(512)
    question = query[12:query.index(0, 12) + 5]
    wants_ipv4 = question.endswith(b"\0\1\0\1")
    reply = query[:2] + struct.pack("!5H", 0x8180, 1, wants_ipv4, 0, 0) + question
    if wants_ipv4:
        reply += struct.pack("!3HIH4B", 0xc00c, 1, 1, 60, 4, 127, 0, 0, 1)
    server.sendto(reply, client)
