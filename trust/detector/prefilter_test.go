package detector

import "testing"

func TestOnlyFilesWithWordsOfAccessAreParsedForGuards(t *testing.T) {
	for text, want := range map[string]bool{
		"def price(order): return order.cents": false, "if not isAdmin(): abort()": true, "if (!canEdit(x)) stop()": true,
		"rows.filter(tenant_id=t)": true, "rows.filter(shopRef=s)": true,
	} {
		if MayHoldGuards([]byte(text), []string{"shop_ref"}) != want {
			t.Errorf("%s: want %v", text, want)
		}
	}
}
