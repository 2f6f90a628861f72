# An image for `runner: container` and `runner: kubernetes`; see runners.md.
FROM node:22-bookworm-slim

# git, and your project's toolchain.
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates git make \
 && rm -rf /var/lib/apt/lists/*

# The agents that you use. Keys do not belong in the image.
RUN npm install -g @anthropic-ai/claude-code @openai/codex

USER 1000
