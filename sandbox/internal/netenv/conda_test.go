package netenv

import (
	"os"
	"path/filepath"
	"testing"
)

func TestCondaMirrors(t *testing.T) {
	for _, name := range []string{"MAMBA_CHANNEL_ALIAS", "CONDA_CHANNEL_ALIAS", "CONDA_CHANNELS", "MAMBARC"} {
		t.Setenv(name, "")
	}
	file := filepath.Join(t.TempDir(), "condarc")
	t.Setenv("CONDARC", file)
	for _, text := range []string{
		"\ufeffchannel_alias: https://me:pw@mirror.test/c/\r\n",
		"channels: [defaults, https://mirror.test/c/conda-forge/]",
		"custom_channels: {conda-forge: https://mirror.test/c}\nchannel_alias: https://other.test",
		"mirrored_channels: {conda-forge: [https://mirror.test/c/conda-forge]}\nchannels: [conda-forge]",
	} {
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := Load().CondaChannel; got != "https://mirror.test/c/conda-forge" {
			t.Errorf("%q gave %s", text, got)
		}
	}
}
