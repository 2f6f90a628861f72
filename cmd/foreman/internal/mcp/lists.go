package mcp

import (
	"context"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// showPlainLists shows clients each list argument with the one type "array", since some send a string
// for the type ["null", "array"]. Calls are still checked against that wider type, so null goes on working.
func showPlainLists(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		res, err := next(ctx, method, req)
		if list, ok := res.(*sdk.ListToolsResult); ok && err == nil {
			for i, tool := range list.Tools {
				shown, schema := *tool, tool.InputSchema.(*jsonschema.Schema).CloneSchemas() // add gives every tool one
				plainLists(schema)
				shown.InputSchema = schema
				list.Tools[i] = &shown
			}
		}
		return res, err
	}
}

func plainLists(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	if slices.Contains(s.Types, "array") {
		s.Type, s.Types, s.Extra = "array", nil, map[string]any{"nullable": true}
	}
	plainLists(s.Items)
	for _, property := range s.Properties {
		plainLists(property)
	}
}
