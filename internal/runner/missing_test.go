package runner_test

import (
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/internal/runner"
)

func TestMissingNamesAreToldFromOtherFailures(t *testing.T) {
	for line, want := range map[string]string{
		"E   ImportError: cannot import name 'half' from 'shop'":                          "half",
		"TypeError: price() takes 1 positional argument but 2 were given":                 "price",
		"SyntaxError: The requested module './a.js' does not provide an export named 'c'": "c",
		"TypeError: (0 , shop.half) is not a function":                                    "shop.half",
		"./b_test.go:3:30: undefined: Half":                                               "Half",
		"error[E0425]: cannot find function `half` in crate `shop`":                       "half",
		"[ERROR]   symbol:   method half(int)":                                            "half",
		"sh: 0: cannot open cart.sh: No such file":                                        "cart.sh",
		"ZeroDivisionError: division by zero":                                             "",
		"AttributeError: 'NoneType' object has no attribute 'total'":                      "",
	} {
		if got := strings.Join(runner.MissingNames(line), " "); got != want || runner.Unparsable(line) {
			t.Errorf("%s: got %q", line, got)
		}
	}
}
