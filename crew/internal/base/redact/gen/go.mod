module github.com/foreman/foreman/crew/internal/base/redact/gen

go 1.26

require github.com/BurntSushi/toml v1.6.0
