package git

import (
	"context"
	"os"
)

// Empty makes a repository in the new folder dir, with one commit that has no files.
func Empty(ctx context.Context, dir string, env []string) (*Repo, error) {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	r := &Repo{Root: dir, env: Scrub(env), config: []string{"user.name=foreman", "user.email=foreman@localhost"}}
	for _, args := range [][]string{
		{"init", "--quiet", "--template="},
		{"commit", "--quiet", "--allow-empty", "--no-gpg-sign", "--message=Empty"},
	} {
		if _, err := r.Run(ctx, args...); err != nil {
			return nil, err
		}
	}
	return OpenEnv(ctx, dir, env)
}
