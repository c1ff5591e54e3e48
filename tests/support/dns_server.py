"""A DNS server for a lab host: `python3 dns_server.py ADDRESS RECORDS.json`. It answers from that file alone.

The file has {"A": {name: address}, "SRV": {name: [[port, target], ...]}}, and is read for each question.
"""

import json
import socket
import struct
import sys
from pathlib import Path

A = 1
SRV = 33
HEADER_BYTES = 12
AUTHORITATIVE_ANSWER = 0x8580
NO_SUCH_NAME = 3


def encoded(name):
    return b"".join(bytes([len(label)]) + label.encode() for label in name.split(".")) + b"\0"


def reply_to(query, records):
    labels = []
    at = HEADER_BYTES
    while query[at]:
        end = at + 1 + query[at]
        labels.append(query[at + 1 : end].decode())
        at = end
    name = ".".join(labels).lower()
    (kind,) = struct.unpack_from(">H", query, at + 1)
    question = query[HEADER_BYTES : at + 5]

    answers = []
    if kind == A and name in records["A"]:
        answers.append(socket.inet_aton(records["A"][name]))
    if kind == SRV:
        answers += [struct.pack(">3H", 0, 0, port) + encoded(target) for port, target in records["SRV"].get(name, ())]
    flags = AUTHORITATIVE_ANSWER
    if name not in records["A"] and name not in records["SRV"]:
        flags |= NO_SUCH_NAME
    reply = query[:2] + struct.pack(">5H", flags, 1, len(answers), 0, 0) + question
    for data in answers:
        # The first field points back to the question's name.
        reply += struct.pack(">3HIH", 0xC000 | HEADER_BYTES, kind, 1, 0, len(data)) + data
    return reply


def serve(address, path):
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind((address, 53))
        while True:
            query, client = server.recvfrom(4096)
            server.sendto(reply_to(query, json.loads(Path(path).read_text())), client)


if __name__ == "__main__":
    serve(*sys.argv[1:])
