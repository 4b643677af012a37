# Signalbox's config. Every key is optional; check the file with `signalbox config check`.

# local_only, local_preferred or explicit_model.
policy: local_only

# With no providers, Signalbox finds Ollama, LM Studio, llama.cpp and vLLM on this machine.
# Listing any turns that search off.
#providers:
#  - {name: laptop, type: ollama, url: "http://127.0.0.1:11434"}
#  - {name: studio, type: openai, url: "http://studio.lan:8080", locality: local}
#  - {name: openrouter, api_key: "env:OPENROUTER_API_KEY"}

# A remote model needs a rule here, and a policy other than local_only.
#allow_remote:
#  - {provider: openrouter, models: ["qwen/*"]}

# A name for several models, best first.
#aliases:
#  coder: ["qwen3-coder:30b", openrouter/qwen/qwen3-coder]

# Once this is spent, only local models serve.
#budget: {daily_usd: 2, monthly_usd: 20}

# Replicas with the same PostgreSQL share the policy, limits, budget, usage and rooms.
#database: "env:DATABASE_URL"

#console:
#  theme: signal
