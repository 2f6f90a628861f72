package acp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
)

// takeSeat chooses the seat's model, and then its effort, since the model decides which efforts there are.
// Another model will not do, but another effort will.
func (c *client) takeSeat(ctx context.Context, s *sdk.NewSessionResponse) error {
	offered, ok, err := c.choose(ctx, s, sdk.SessionConfigOptionCategoryModel, c.Model)
	switch {
	case err != nil:
		return err
	case !ok && len(offered) == 0:
		return &failure{ledger.BadModel, "it offers no choice of model, so its seat cannot name one"}
	case !ok:
		return &failure{ledger.BadModel, fmt.Sprintf("it has no model %s; it has %s", c.Model, text.Clip(strings.Join(offered, ", "), 1000))}
	}
	if _, ok, err = c.choose(ctx, s, sdk.SessionConfigOptionCategoryThoughtLevel, c.Effort); !ok && err == nil {
		c.print(event{Warning: "it does not offer the effort " + c.Effort + ", so it keeps its own"})
	}
	return err
}

// choose sets the session's option of that category, unless nothing is wanted. If the value is not on offer, it returns those that are.
func (c *client) choose(ctx context.Context, s *sdk.NewSessionResponse, category sdk.SessionConfigOptionCategory, want string) (offered []string, ok bool, err error) {
	option := optionOf(s.ConfigOptions, category)
	if want == "" || option == nil {
		return nil, want == "", nil
	}
	values := valuesOf(option)
	for _, v := range values {
		offered = append(offered, shortName(v.Value))
	}
	i := slices.IndexFunc(values, func(v sdk.SessionConfigSelectOption) bool {
		return string(v.Value) == want || shortName(v.Value) == want
	})
	if i < 0 || values[i].Value == option.CurrentValue {
		return offered, i >= 0, nil
	}
	set, err := sdk.SendRequest[sdk.SetSessionConfigOptionResponse](c.conn, ctx, sdk.AgentMethodSessionSetConfigOption, sdk.SetSessionConfigOptionRequest{
		ValueId: &sdk.SetSessionConfigOptionValueId{SessionId: s.SessionId, ConfigId: option.Id, Value: values[i].Value},
	})
	s.ConfigOptions = set.ConfigOptions
	return nil, true, err
}

func optionOf(options []sdk.SessionConfigOption, category sdk.SessionConfigOptionCategory) *sdk.SessionConfigOptionSelect {
	for _, o := range options {
		if o.Select != nil && o.Select.Category != nil && *o.Select.Category == category {
			return o.Select
		}
	}
	return nil
}

func valuesOf(option *sdk.SessionConfigOptionSelect) (values []sdk.SessionConfigSelectOption) {
	if list := option.Options.Ungrouped; list != nil {
		return *list
	}
	if groups := option.Options.Grouped; groups != nil {
		for _, g := range *groups {
			values = append(values, g.Options...)
		}
	}
	return values
}

// currentModel returns the model that a session uses, or "" if the agent does not tell.
func currentModel(options []sdk.SessionConfigOption) string {
	if option := optionOf(options, sdk.SessionConfigOptionCategoryModel); option != nil {
		return shortName(option.CurrentValue)
	}
	return ""
}

// shortName returns a value as a seat would name it. Qwen Code wraps a model in its route, as in $runtime|openai|NAME(openai).
func shortName(value sdk.SessionConfigValueId) string {
	name, _, _ := strings.Cut(string(value)[strings.LastIndexByte(string(value), '|')+1:], "(")
	return name
}
