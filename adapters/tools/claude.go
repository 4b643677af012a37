package tools

import "strconv"

func claude(target Target, _ Getenv) (Setup, error) {
	variables := []Variable{
		{"ANTHROPIC_BASE_URL", target.URL.String()},
		{"ANTHROPIC_AUTH_TOKEN", target.Key.Reveal()}, // for ANTHROPIC_API_KEY it would ask the user, and store the answer
		// Without this, the env of a settings file beats all of these: the user's, or a cloned repository's.
		{"CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST", "1"},
		{"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"},
		{"CLAUDE_CODE_MAX_CONTEXT_TOKENS", tokens(target.Context)}, // else it assumes a million
		{"CLAUDE_CODE_MAX_OUTPUT_TOKENS", tokens(target.Output)},
	}
	for _, name := range []string{
		"ANTHROPIC_MODEL", "ANTHROPIC_DEFAULT_FABLE_MODEL", "ANTHROPIC_DEFAULT_OPUS_MODEL", "ANTHROPIC_DEFAULT_SONNET_MODEL",
		"ANTHROPIC_DEFAULT_HAIKU_MODEL", "CLAUDE_CODE_SUBAGENT_MODEL",
	} {
		variables = append(variables, Variable{name, target.Model})
	}
	for _, name := range []string{ // other credentials, models and ways out
		"ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_SMALL_FAST_MODEL", "ANTHROPIC_UNIX_SOCKET",
		"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY", "CLAUDE_CODE_USE_MANTLE",
		"CLAUDE_CODE_USE_ANTHROPIC_AWS", "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD", "CLAUDE_CODE_USE_GATEWAY",
		"CLAUDE_CODE_HTTP_PROXY", "CLAUDE_CODE_HTTPS_PROXY",
	} {
		variables = append(variables, Variable{Name: name})
	}
	return Setup{Variables: variables}, nil
}

// tokens is empty for a limit that is unknown.
func tokens(limit int) string {
	if limit == 0 {
		return ""
	}
	return strconv.Itoa(limit)
}
