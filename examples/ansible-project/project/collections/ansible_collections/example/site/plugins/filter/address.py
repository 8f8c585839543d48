from collections.abc import Callable, Mapping


def address(host: Mapping[str, object]) -> str:
    return f"{host['ansible_host']}:{host['db_port']}"


class FilterModule:
    def filters(self) -> dict[str, Callable[[Mapping[str, object]], str]]:
        return {"address": address}
