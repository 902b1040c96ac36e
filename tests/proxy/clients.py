"""A conversation held through each official SDK, the way that an application holds one."""

import anthropic
import httpx2
import openai

APIS = ("chat", "responses", "messages")
KEY = "the-callers-own-key-0123456789"
ASK = "Name three planets. Answer in JSON only."
BAD = ("Mercury, Venus and Mars.", "Jupiter, Saturn and also Neptune.", "Earth, Uranus and of course Mars.")
GOOD = '{"planets": ["Mercury", "Venus", "Mars"]}'


class Talk:
    def __init__(self, url, api="chat", stream=False, mode=None, session=None, retries=0, **fields):
        headers = {k: v for k, v in {"X-SDXS-Mode": mode, "X-SDXS-Session": session}.items() if v}
        sdk, base = (anthropic.Anthropic, url) if api == "messages" else (openai.OpenAI, url + "/v1")
        http = httpx2.Client(verify=False, trust_env=False, event_hooks={"response": [self._note]})
        self.sdk = sdk(
            base_url=base,
            api_key=KEY,
            max_retries=retries,
            default_headers=headers,
            http_client=http,
            timeout=120,
        )
        self.api, self.stream, self.fields = api, stream, {"model": "m"} | fields
        self.history, self.calls = [], []

    def _note(self, response):
        self.headers = response.headers

    def say(self, text):
        self.history.append({"role": "user", "content": text})
        return self.go()

    def give(self, result):
        """Answer the latest tool call."""
        id = self.calls[-1]
        block = {"type": "tool_result", "tool_use_id": id, "content": result}
        self.history.append(
            {
                "chat": {"role": "tool", "tool_call_id": id, "content": result},
                "responses": {"type": "function_call_output", "call_id": id, "output": result},
                "messages": {"role": "user", "content": [block]},
            }[self.api]
        )
        return self.go()

    def go(self):
        return getattr(self, f"_{self.api}")()

    def _chat(self):
        api, request = self.sdk.chat.completions, {"messages": self.history, **self.fields}
        if self.stream:
            with api.stream(**request, stream_options={"include_usage": True}) as stream:
                message = stream.until_done().current_completion_snapshot.choices[0].message
        else:
            message = api.create(**request).choices[0].message
        self.history.append(message.model_dump(exclude_none=True))
        self.calls += [call.id for call in message.tool_calls or ()]
        return message.content

    def _responses(self):
        api, request = self.sdk.responses, {"input": self.history, **self.fields}
        if self.stream:
            self.reply = list(api.create(**request, stream=True))[-1].response
        else:
            self.reply = api.create(**request)
        self.history += [item.model_dump(exclude_none=True) for item in self.reply.output]
        self.calls += [item.call_id for item in self.reply.output if item.type == "function_call"]
        return self.reply.output_text

    def _messages(self):
        api, request = self.sdk.messages, {"messages": self.history, "max_tokens": 100, **self.fields}
        if self.stream:
            with api.stream(**request) as stream:
                message = stream.get_final_message()
        else:
            message = api.create(**request)
        blocks = [block.model_dump(exclude_none=True) for block in message.content]
        self.history.append({"role": "assistant", "content": blocks})
        self.calls += [block.id for block in message.content if block.type == "tool_use"]
        return "".join(block.text for block in message.content if block.type == "text")
