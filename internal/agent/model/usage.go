package model

import (
	"cmp"
	"encoding/json"
	"math"

	"github.com/nomarmy/nomarmy/config"
)

// Usage is what some calls spent.
type Usage struct {
	InputTokens  int
	OutputTokens int
	Turns        int
	USD          float64
	Unpriced     bool
}

// tokens counts one response. Its three kinds of input do not overlap.
type tokens struct{ input, cacheRead, cacheWritten, output int }

// cacheCounts are the parts of the input that OpenAI's protocols count apart.
type cacheCounts struct {
	Read    int `json:"cached_tokens"`
	Written int `json:"cache_write_tokens"`
}

func (c cacheCounts) split(input, output int) tokens {
	return tokens{input - c.Read - c.Written, c.Read, c.Written, output}
}

// orEstimate fills in what the server did not count, so that silence is never free.
func (t tokens) orEstimate(request Request, reply Message, whole bool) tokens {
	t = tokens{max(t.input, 0), max(t.cacheRead, 0), max(t.cacheWritten, 0), max(t.output, 0)}
	if t.input+t.cacheRead+t.cacheWritten == 0 {
		t.input = Estimate(request)
	}
	if t.output == 0 || !whole {
		t.output = max(t.output, Estimate(reply))
	}
	return t
}

// Estimate guesses a size in tokens, on the high side for code and English.
func Estimate[T Request | Message](value T) int {
	encoded, _ := json.Marshal(value) // these types always encode
	return len(encoded)/3 + 1
}

const (
	million = 1e6
	// cacheWriteFactor is Anthropic's and OpenAI's surcharge for input that goes into their caches.
	cacheWriteFactor = 1.25
)

type tariff struct {
	price    config.Price
	unpriced bool
}

func tariffOf(agent config.Agent, model string) tariff {
	price, known := agent.Prices[model]
	if known || agent.Kind != config.AgentAPI {
		return tariff{price: price}
	}
	return unknownTariff()
}

// unknownTariff is dearer than most models, so that a dollar limit errs towards stopping early.
func unknownTariff() tariff {
	return tariff{config.Price{Input: 15, CachedInput: 1.5, Output: 75}, true}
}

// Affordable is how many tokens of output usd pays for, after the request's
// input at its dearest.
func (t tariff) Affordable(request Request, usd float64) int {
	left := usd*million - float64(Estimate(request))*t.price.Input*cacheWriteFactor
	if left <= 0 {
		return 0
	}
	return int(min(left/t.price.Output, math.MaxInt32))
}

func (t tariff) charge(usage *Usage, spent tokens) {
	usage.InputTokens += spent.input + spent.cacheRead + spent.cacheWritten
	usage.OutputTokens += spent.output
	usage.Unpriced = usage.Unpriced || t.unpriced
	usage.USD += ((float64(spent.input)+float64(spent.cacheWritten)*cacheWriteFactor)*t.price.Input +
		float64(spent.cacheRead)*cmp.Or(t.price.CachedInput, t.price.Input) + float64(spent.output)*t.price.Output) / million
}
