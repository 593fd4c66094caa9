"""The container's health check: fails unless the service answers /health."""

import os
import ssl
import sys
from http.client import HTTPConnection, HTTPSConnection

given = os.environ.get("POLYLOGIT_PORT", "").strip()
port = int(given) if given.isdecimal() else 8000  # Kubernetes may have put an address there
connection = HTTPConnection("127.0.0.1", port)
if os.environ.get("POLYLOGIT_TLS_CERT"):
    # The certificate names the service as its clients know it, and this request never leaves the container.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    connection = HTTPSConnection("127.0.0.1", port, context=context)
connection.request("GET", "/health")
sys.exit(connection.getresponse().status != 200)
