"""Single frames and saved files, for the inputs that are built by hand."""

import orjson

from shapes import CONTENT, MARK

CALL = (
    f'<{MARK}invoke name="write">\n<{MARK}parameter name="text" string="true">%s</{MARK}parameter>\n</{MARK}invoke>\n'
)
CALLS = f"\n<{MARK}calls>\n%s</{MARK}calls>"


def frame(**fields):
    return b"data: %s\n\n" % orjson.dumps(fields)


def add(kind, **fields):
    return frame(p="response/fragments", o="APPEND", v=[{"type": kind, **fields}])


def page(n):
    return {"url": f"https://site{n}.example/", "cite_index": n}


def message(text, status="WIP"):
    fragments = [{"id": 1, "type": "SEARCH", "results": [page(0)]}, {"type": "RESPONSE", "content": text}]
    return {"message_id": 2, "status": status, "fragments": fragments}


def snapshot(text):
    return frame(v={"response": message(text)})


def token(text):
    return frame(p=CONTENT, o="APPEND", v=text)


def status(word):
    return frame(p="response/status", o="SET", v=word)


START = snapshot("a") + token("a")
FINISHED = status("FINISHED")


def har(bodies):
    """Each reply is the first of its chat."""

    def entry(chat, body):
        asked = orjson.dumps({"chat_session_id": f"chat-{chat}", "parent_message_id": None, "prompt": "Why?"})
        request = {"url": "https://chat.deepseek.com/api/v0/chat/completion", "postData": {"text": asked.decode()}}
        content = {"mimeType": "text/event-stream", "text": body.decode()}
        return {"request": {"method": "POST", **request}, "response": {"status": 200, "content": content}}

    entries = [entry(chat, body) for chat, body in enumerate(bodies)]
    return orjson.dumps({"log": {"version": "1.2", "entries": entries}}, option=orjson.OPT_INDENT_2)


def history(replies):
    messages = []
    for reply in replies:
        last, prompt = len(messages), {"id": 1, "type": "REQUEST", "content": "Why?"}
        messages.append({"message_id": last + 1, "parent_id": last or None, "role": "USER", "fragments": [prompt]})
        messages.append(reply | {"message_id": last + 2, "parent_id": last + 1})
    chat = {"chat_session": {"id": "chat", "current_message_id": len(messages)}, "chat_messages": messages}
    return orjson.dumps({"code": 0, "msg": "", "data": {"biz_code": 0, "biz_msg": "", "biz_data": chat}})
