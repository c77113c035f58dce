package netenv

import (
	"cmp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

const condaForge = "conda-forge"

type condarc struct {
	Alias    string              `yaml:"channel_alias"`
	Custom   map[string]string   `yaml:"custom_channels"`
	Mirrored map[string][]string `yaml:"mirrored_channels"`
	Channels []string            `yaml:"channels"`
}

// channel is the address that the settings give conda-forge, or "".
func (c condarc) channel() string {
	named := slices.DeleteFunc(c.Channels, func(url string) bool { return !strings.HasSuffix(strings.TrimRight(url, "/"), "/"+condaForge) })
	for _, url := range slices.Concat(c.Mirrored[condaForge], named) {
		url = address(url)
		if url != "" {
			return strings.TrimRight(url, "/")
		}
	}
	if server := address(cmp.Or(c.Custom[condaForge], c.Alias)); server != "" {
		return strings.TrimRight(server, "/") + "/" + condaForge
	}
	return ""
}

func condaChannel() string {
	channel := condarc{Alias: env("MAMBA_CHANNEL_ALIAS", "CONDA_CHANNEL_ALIAS"), Channels: strings.Split(env("CONDA_CHANNELS"), ",")}.channel()
	for _, path := range []string{
		env("MAMBARC"), env("CONDARC"), inHome(".mambarc"), inHome(".condarc"), inHome(".conda/.condarc"), inXDG("conda/.condarc"), "/etc/conda/.condarc",
	} {
		var file condarc
		if channel == "" && yaml.Unmarshal(read(path), &file) == nil {
			channel = file.channel()
		}
	}
	return cmp.Or(channel, "https://conda.anaconda.org/"+condaForge)
}
