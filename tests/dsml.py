"""Writes tool calls as the model does."""

MARK = "｜｜DSML｜｜ "
STRING = {"type": "string"}
TOOLS = [
    {"name": "run", "input_schema": {"properties": {"cmd": STRING, "timeout": {"type": "integer"}}}},
    {"name": "write", "input_schema": {"properties": {"path": STRING, "text": STRING}}},
]


def parameter(name, value, string="true"):
    attribute = "" if string is None else f' string="{string}"'
    return f'<{MARK}parameter name="{name}"{attribute}>{value}</{MARK}parameter>\n'


def invoke(name, *parameters):
    return f'<{MARK}invoke name="{name}">\n{"".join(parameters)}</{MARK}invoke>\n'


def block(*invokes):
    return f"<{MARK}calls>\n{''.join(invokes)}</{MARK}calls>"


def run(command):
    return invoke("run", parameter("cmd", command))


LS = block(run("ls"))


def plain(calls):
    return [(call.name, call.arguments) for call in calls]
