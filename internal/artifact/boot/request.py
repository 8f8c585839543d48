# Stands in for curl. Reads a URL and an optional body to PUT, each on a line, and prints the reply.
import base64
import shutil
import ssl
import sys
import urllib.parse
import urllib.request

url, body = sys.stdin.read().splitlines()
try:
    context = ssl.create_default_context()
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # curl and the agent take authorities that lack optional fields
    login = urllib.parse.urlsplit(url).netloc.rpartition("@")[0]
    url = url.replace("//" + login + "@", "//", 1)
    request = urllib.request.Request(url, body.encode() or None, method="PUT" if body else "GET")
    if login:
        request.add_unredirected_header("Authorization", "Basic " + base64.b64encode(urllib.parse.unquote_to_bytes(login)).decode())
    shutil.copyfileobj(urllib.request.urlopen(request, timeout=20, context=context), sys.stdout.buffer)
except Exception as error:
    # Other errors may quote the URL.
    sys.exit(str(error) if isinstance(error, OSError) else type(error).__name__)
