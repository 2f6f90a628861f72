package modelserver

import (
	"encoding/json"
	"net/http"
)

// anthropic is the Messages API.
type anthropic struct{}

func (anthropic) read(_ *http.Request, body []byte) (Request, error) {
	var in struct {
		Model    string
		Config   struct{ Effort string } `json:"output_config"`
		Tools    []struct{ Name string }
		Messages []struct{ Content json.RawMessage }
	}
	err := json.Unmarshal(body, &in)
	r := Request{Model: in.Model, Effort: in.Config.Effort}
	for _, tool := range in.Tools {
		r.Tools = append(r.Tools, tool.Name)
	}
	r.Agent = messagesAgent(r)
	for _, message := range in.Messages {
		var blocks []struct {
			Type    string
			Content json.RawMessage
		}
		_ = json.Unmarshal(message.Content, &blocks) // a plain string holds no result
		for _, block := range blocks {
			if block.Type == "tool_result" {
				r.Results = append(r.Results, texts(block.Content))
			}
		}
	}
	return r, err
}

func (anthropic) answer(w http.ResponseWriter, r Request, step Step, id string) {
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": step.say}, "end_turn"
	call := func(tool string, input object) {
		block = object{"type": "tool_use", "id": "toolu_" + id, "name": tool, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": encode(input)}, "tool_use"
	}
	switch tools := messagesTools[r.Agent]; {
	case step.tool != "":
		call(step.tool, nil)
		delta["partial_json"] = step.input
	case step.run != "":
		call(tools.run, object{"command": step.run, "timeout": 600_000})
	case step.write != "":
		call(tools.write, object{tools.path: step.write, "content": step.content})
	case step.read != "":
		call(tools.read, object{tools.path: step.read})
	}
	event(w, "message_start", object{"message": object{
		"id": "msg_" + id, "type": "message", "role": "assistant", "model": r.Model, "content": []object{},
		"usage": object{"input_tokens": InputTokens, "output_tokens": 1},
	}})
	event(w, "content_block_start", object{"index": 0, "content_block": block})
	event(w, "content_block_delta", object{"index": 0, "delta": delta})
	event(w, "content_block_stop", object{"index": 0})
	event(w, "message_delta", object{"delta": object{"stop_reason": stop}, "usage": object{"output_tokens": Tokens - InputTokens}})
	event(w, "message_stop", object{})
}
