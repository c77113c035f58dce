package secrets

// A shape is a provider's token: a fixed prefix, and the pattern of what follows it.
type shape struct{ id, prefix, rest string }

// newerShapes are those that the upstream rules lack.
var newerShapes = []shape{
	{"anthropic-oauth-token", "sk-ant-oat01-", `[\w-]{80,}`},
	{"anthropic-oauth-token", "sk-ant-ort01-", `[\w-]{80,}`},
	{"buildkite-token", "bkua_", `[a-z0-9]{40,53}`},
	{"cerebras-api-key", "csk-", `[a-z0-9]{48}`},
	{"circleci-token", "CCIPAT_", `[A-Za-z0-9]{22}_[0-9a-f]{40}`},
	{"discord-webhook", "discord.com/api/webhooks/", `\d{17,20}/[\w-]{60,80}`},
	{"docker-hub-token", "dckr_pat_", `[\w-]{27}`},
	{"e2b-api-key", "e2b_", `[0-9a-f]{40}`},
	{"elevenlabs-api-key", "sk_", `[0-9a-f]{48}`},
	{"figma-token", "figd_", `[\w-]{40}`},
	{"firecrawl-api-key", "fc-", `[0-9a-f]{32}`},
	{"google-oauth-client-secret", "GOCSPX-", `[\w-]{28}`},
	{"google-oauth-token", "ya29.", `[\w-]{60,}`},
	{"groq-api-key", "gsk_", `[A-Za-z0-9]{52}`},
	{"langsmith-api-key", "lsv2_", `(?:pt|sk)_[0-9a-f]{32}_[0-9a-f]{10}`},
	{"model-api-key", "sk-", `(?:[0-9a-f]{32}|[A-Za-z0-9]{48})`},
	{"neon-api-key", "napi_", `[a-z0-9]{64}`},
	{"netlify-token", "nfp_", `[A-Za-z0-9]{36}`},
	{"nvidia-api-key", "nvapi-", `[\w-]{64}`},
	{"openrouter-api-key", "sk-or-v1-", `[0-9a-f]{64}`},
	{"pinecone-api-key", "pcsk_", `[A-Za-z0-9]{5,6}_[A-Za-z0-9]{60,70}`},
	{"posthog-personal-key", "phx_", `[A-Za-z0-9]{43,50}`},
	{"render-api-key", "rnd_", `[A-Za-z0-9]{28}`},
	{"replicate-token", "r8_", `[A-Za-z0-9]{37}`},
	{"resend-api-key", "re_", `[A-Za-z0-9]{8}_[A-Za-z0-9]{24}`},
	{"supabase-secret-key", "sb_secret_", `[\w-]{22}_[\w-]{8}`},
	{"supabase-token", "sbp_", `[0-9a-f]{40}`},
	{"tailscale-key", "tskey-", `(?:auth|api|client)-[A-Za-z0-9]{10,20}-[A-Za-z0-9]{24,}`},
	{"tavily-api-key", "tvly-", `(?:dev-|prod-)?[A-Za-z0-9]{32}`},
	{"vercel-token", "vck_", `[A-Za-z0-9]{56}`},
	{"vercel-token", "vcp_", `[A-Za-z0-9]{56}`},
	{"webhook-signing-secret", "whsec_", `[A-Za-z0-9+/]{32,64}={0,2}`},
	{"xai-api-key", "xai-", `[A-Za-z0-9]{80}`},
}

// finder compiles the pattern only where the prefix starts a long word, since some prefixes are common in names.
func (p shape) finder() finder {
	const shortestRest = 24
	pattern := lazily(`\A(` + p.rest + `)` + wideTerminator)
	return func(s *scan, at int) int {
		start := at + len(p.prefix)
		rest := s.text[start:min(start+floatingReach, len(s.text))]
		length := span(rest, func(c byte) bool { return isBase64URL(c) || isBase64(c) })
		if s.text[at:start] != p.prefix || at > 0 && isBase64URL(s.text[at-1]) || length < shortestRest || words(rest[:length]) {
			return at
		}
		found := pattern().FindStringSubmatch(rest)
		if found != nil && !placeholder(found[1]) && varied(found[1]) {
			s.later = append(s.later, Match{Rule: p.id, Start: at, End: start + len(found[1])})
		}
		return at
	}
}
