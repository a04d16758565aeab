"""Prints each service of a type as it comes and goes, until one has gone."""

import sys
import threading

from zeroconf import IPVersion, ServiceBrowser, ServiceStateChange, Zeroconf

gone = threading.Event()


def changed(zeroconf, service_type, name, state_change):
    if state_change is ServiceStateChange.Added:
        info = zeroconf.get_service_info(service_type, name, timeout=30_000)
        print(name, info.parsed_addresses(), info.port, info.decoded_properties["id"], flush=True)
    elif state_change is ServiceStateChange.Removed:
        print("gone", flush=True)
        gone.set()


with Zeroconf(interfaces=[sys.argv[2]], ip_version=IPVersion.V4Only) as zeroconf:
    ServiceBrowser(zeroconf, sys.argv[1], handlers=[changed])
    gone.wait(60)
