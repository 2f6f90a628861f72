package modelserver

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// openAI is the Responses API.
type openAI struct{}

type openAITool struct {
	Type, Name  string
	Description string
	Tools       []openAITool // of a namespace
}

func (openAI) read(_ *http.Request, body []byte) (Request, error) {
	var in struct {
		Model     string
		Reasoning struct{ Effort string }
		Tools     []openAITool
		Input     []struct {
			Tools  []openAITool // where newer models get theirs
			Output json.RawMessage
		}
	}
	err := json.Unmarshal(body, &in)
	r := Request{Agent: "codex", Model: in.Model, Effort: in.Reasoning.Effort, Tools: toolNames(in.Tools)}
	for _, item := range in.Input {
		r.Tools = append(r.Tools, toolNames(item.Tools)...)
		if item.Output != nil {
			r.Results = append(r.Results, texts(item.Output))
		}
	}
	return r, err
}

// toolNames includes the tools that code mode declares in its exec tool's description.
func toolNames(tools []openAITool) (names []string) {
	for _, tool := range tools {
		names = append(append(names, cmp.Or(tool.Name, tool.Type)), toolNames(tool.Tools)...)
		for _, declared := range strings.Split(tool.Description, "declare const tools: { ")[1:] {
			name, _, _ := strings.Cut(declared, "(")
			names = append(names, name)
		}
	}
	return names
}

// runScript waits for a command to end, where the tool alone gives up after some seconds.
const runScript = `// @exec: {"yield_time_ms": 600000}
let r = await tools.exec_command(%s);
text(r);
while (r.session_id != null) {
  r = await tools.write_stdin({session_id: r.session_id, chars: "", yield_time_ms: 30000});
  text(r);
}`

func (openAI) answer(w http.ResponseWriter, r Request, step Step, id string) {
	custom := func(tool, input string) object {
		return object{"type": "custom_tool_call", "call_id": "call_" + id, "name": tool, "input": input}
	}
	if step.read != "" {
		step.run = "cat '" + strings.ReplaceAll(step.read, "'", `'\''`) + "'"
	}
	command := encode(object{"cmd": step.run, "yield_time_ms": 30_000})
	patch := "*** Begin Patch\n*** Add File: " + step.write + "\n+" +
		strings.ReplaceAll(strings.TrimSuffix(step.content, "\n"), "\n", "\n+") + "\n*** End Patch"

	var item object
	switch codeMode := r.Offers("exec"); {
	case step.tool != "":
		item = custom("exec", "text(await tools."+step.tool+"("+step.input+"));")
	case step.run != "" && codeMode:
		item = custom("exec", fmt.Sprintf(runScript, command))
	case step.run != "":
		item = object{"type": "function_call", "call_id": "call_" + id, "name": "exec_command", "arguments": command}
	case step.write != "" && codeMode:
		item = custom("exec", "// @exec: {\"yield_time_ms\": 600000}\ntext(await tools.apply_patch("+encode(patch)+"));")
	case step.write != "":
		item = custom("apply_patch", patch)
	default:
		item = object{
			"type": "message", "role": "assistant", "id": "msg_" + id,
			"content": []object{{"type": "output_text", "text": step.say}},
		}
	}
	event(w, "response.created", object{"response": object{"id": "resp_" + id}})
	event(w, "response.output_item.done", object{"item": item})
	event(w, "response.completed", object{"response": object{
		"id":    "resp_" + id,
		"usage": object{"input_tokens": InputTokens, "output_tokens": Tokens - InputTokens, "total_tokens": Tokens},
	}})
}

// Review ends the turn with what Codex's review mode wants of a model: an
// explanation, and findings with these titles on the first line of a file.
func Review(explanation, file string, titles ...string) Step {
	findings := []object{}
	for _, title := range titles {
		findings = append(findings, object{
			"title": title, "body": "Scripted finding.", "confidence_score": 0.9, "priority": 1,
			"code_location": object{"absolute_file_path": file, "line_range": object{"start": 1, "end": 1}},
		})
	}
	return Say(encode(object{
		"findings": findings, "overall_explanation": explanation,
		"overall_correctness": "scripted", "overall_confidence_score": 0.9,
	}))
}

// openAIUsage answers for a ChatGPT account with a five-hour and a weekly window.
func openAIUsage(w http.ResponseWriter, weekly int) {
	window := func(used int, span time.Duration) object {
		return object{
			"used_percent": used, "limit_window_seconds": int(span.Seconds()),
			"reset_after_seconds": int(span.Seconds()) / 2, "reset_at": time.Now().Add(span / 2).Unix(),
		}
	}
	reply(w, http.StatusOK, object{"plan_type": "plus", "rate_limit": object{
		"allowed": true, "limit_reached": false,
		"primary_window": window(1, 5*time.Hour), "secondary_window": window(weekly, 7*24*time.Hour),
	}})
}
