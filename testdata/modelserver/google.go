package modelserver

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"strings"
)

// google is the Gemini API.
type google struct{}

func (google) read(web *http.Request, body []byte) (Request, error) {
	var in struct {
		Tools    []struct{ FunctionDeclarations []struct{ Name string } }
		Contents []struct {
			Parts []struct {
				FunctionResponse *struct{ Response json.RawMessage }
			}
		}
	}
	err := json.Unmarshal(body, &in)
	r := Request{Agent: "gemini"}
	r.Model, _, _ = strings.Cut(path.Base(web.URL.Path), ":")
	for _, group := range in.Tools {
		for _, tool := range group.FunctionDeclarations {
			r.Tools = append(r.Tools, tool.Name)
		}
	}
	for _, content := range in.Contents {
		for _, part := range content.Parts {
			if part.FunctionResponse != nil {
				r.Results = append(r.Results, texts(part.FunctionResponse.Response))
			}
		}
	}
	return r, err
}

func (google) answer(w http.ResponseWriter, _ Request, step Step, _ string) {
	part := object{"text": step.say}
	call := func(tool string, args object) { part = object{"functionCall": object{"name": tool, "args": args}} }
	switch {
	case step.tool != "":
		part = object{"functionCall": object{"name": step.tool, "args": json.RawMessage(step.input)}}
	case step.run != "":
		call("run_shell_command", object{"command": step.run})
	case step.write != "":
		call("write_file", object{"file_path": step.write, "content": step.content})
	case step.read != "":
		call("read_file", object{"file_path": step.read})
	}
	fmt.Fprintf(w, "data: %s\n\n", encode(candidate(part)))
}

// googleAside answers the CLI's own side questions, such as which model to use. They take no step.
func googleAside(w http.ResponseWriter) {
	body := candidate(object{"text": encode(object{
		"complexity_reasoning": "scripted", "complexity_score": 10,
		"reasoning": "scripted", "model_choice": "flash", "next_speaker": "user",
	})})
	body["totalTokens"] = InputTokens
	reply(w, http.StatusOK, body)
}

func candidate(part object) object {
	return object{
		"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP", "index": 0}},
		"usageMetadata": object{
			"promptTokenCount": InputTokens, "candidatesTokenCount": Tokens - InputTokens, "totalTokenCount": Tokens,
		},
	}
}
