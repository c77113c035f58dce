package secrets_test

import (
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"strings"
	"testing"

	"github.com/nomarmy/nomarmy/internal/secrets"
)

func TestAKnownCredentialIsMaskedInAnyForm(t *testing.T) {
	aws, password, line := random(19)+"/"+random(20), "k9!"+random(6), random(64)
	var m secrets.Masker
	m.Learn("settings.py", `aws_secret_access_key = "`+aws+`"`+"\nURL = 'postgres://app:"+password+"@db.corp.net'")
	m.Learn("id_rsa", marker("BEGIN")+"\n"+random(63)+"\n"+line+"\n"+marker("END"))
	for _, form := range []string{
		aws, aws[:12], aws[14:26], password, line[20:50], url.QueryEscape(aws), url.QueryEscape(password), hex.EncodeToString([]byte(aws)),
		base64.StdEncoding.EncodeToString([]byte("id:" + aws))[8:], strings.ToUpper(aws),
	} {
		got := m.Mask("assert '" + form + "' == ''")
		if strings.Contains(got, form[:min(len(form), 8)]) || !strings.HasPrefix(got, "assert '") || !strings.HasSuffix(got, "' == ''") {
			t.Errorf("%q became %q", form, got)
		}
	}
}

func TestAWordAsAPasswordSparesNamesAndPaths(t *testing.T) {
	var m secrets.Masker
	m.Learn("", "amqp://app:billing@mq.corp.net")
	if got, want := m.Mask("billing/billing.py: test_billing got 'billing'"), "billing/billing.py: test_billing got '[redacted]'"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestMaskAllLearnsFromEveryFieldFirst(t *testing.T) {
	key := random(32)
	record := struct {
		Early []string
		ID    string `mask:"-"`
		Late  *struct{ Log string }
	}{[]string{"got " + key}, key, &struct{ Log string }{"api_key=" + key}}
	new(secrets.Masker).MaskAll(&record)
	if record.Early[0] != "got [redacted]" || record.Late.Log != "api_key=[redacted]" || record.ID != key {
		t.Errorf("got %+v, %+v", record, record.Late)
	}
}
