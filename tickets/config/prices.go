package config

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/internal/form"
)

// Price is what a million tokens cost, in dollars, on a seat that reports only tokens.
type Price struct {
	Seat   tickets.Seat `json:"seat"` // an agent, or one of its models
	Input  float64      `json:"input"`
	Cached float64      `json:"cached"`
	Output float64      `json:"output"`
}

// PriceOf returns the price of a seat's model, or else that of its agent.
func (c Config) PriceOf(seat tickets.Seat) (Price, bool) {
	for _, model := range []string{seat.Model, ""} {
		if i := slices.IndexFunc(c.Prices, func(p Price) bool { return p.Seat.Agent == seat.Agent && p.Seat.Model == model }); i >= 0 {
			return c.Prices[i], true
		}
	}
	return Price{}, false
}

func (r *reader) prices(v form.Value) {
	var prices []Price
	for name, fields := range v.Pairs() {
		seat, err := tickets.ParseSeat(name)
		if err != nil || seat.Effort != "" {
			fields.Fail("a price is for an agent or one of its models, such as codex or gemini:pro")
			continue
		}
		r.mentions = append(r.mentions, agentMention{seat.Agent, fields})
		p := Price{Seat: seat, Input: -1, Cached: -1, Output: -1}
		parts := map[string]*float64{"input": &p.Input, "cached": &p.Cached, "output": &p.Output}
		for key, amount := range fields.Fields("input", "cached", "output") {
			*parts[key] = dollars(amount)
		}
		if p.Input < 0 || p.Output < 0 {
			fields.Fail("a price needs input and output, in dollars a million tokens, as in {input: 1.25, output: 10}")
		}
		if p.Cached < 0 {
			p.Cached = p.Input
		}
		prices = append(prices, p)
	}
	r.Prices = overlay(r.Prices, prices, func(p Price) string { return p.Seat.String() })
}

func dollars(v form.Value) float64 {
	s := v.Text()
	usd, err := strconv.ParseFloat(strings.TrimPrefix(s, "$"), 64)
	if err != nil || usd < 0 || math.IsNaN(usd) || math.IsInf(usd, 0) {
		v.Fail("%s is not an amount of dollars such as 20 or 7.50", form.Quote(s))
		return 0
	}
	return usd
}
