# The project's files. $root/store holds the objects that foreman sent, and $root/index the files as they were
# checked out. The checkout's own .git is the agent's to use, and is made anew for each owner.

trusted() {
	GIT_DIR=$root/store GIT_WORK_TREE=$work GIT_INDEX_FILE=${index:-$root/index} \
		git -C "$work" -c core.bare=false -c core.hooksPath=/dev/null -c core.fsmonitor=false "$@"
}

# own is git in the checkout's own repository.
own() { GIT_DIR=$work/.git git -C "$work" -c core.fsmonitor=false "$@"; }

# received prints the latest commits that the store holds whole.
received() { [ ! -f "$root/received" ] || tail -n 32 "$root/received"; }

# receive COMMIT SHALLOW adds a pack to the store. SHALLOW lists the commits whose parents the user lacks too.
receive() {
	mkdir -p "$work"
	[ ${#1} = 40 ] || export GIT_DEFAULT_HASH=sha256
	[ -d "$root/store" ] || git init -q --bare --template= "$root/store"
	if [ -n "$2" ]; then printf %s "$2" >"$root/store/shallow"; else rm -f "$root/store/shallow"; fi
	trusted index-pack --stdin --fix-thin >/dev/null
	echo "$1" >>"$root/received"
}

# A list of paths is sorted, one to a line, with \1 for a line break in a name.
as_list() { tr '\n\0' '\1\n' | sort; }
as_names() { tr '\1\n' '\n\0'; }
without() { sort "$1" "$2" "$2" | uniq -u; }
in_both() { sort "$1" "$2" | uniq -d; }

inventory() { find . -path ./.git -prune -o -print0 -type d ! -perm -700 -exec chmod u+rwx {} \; | as_list; }

# forget_setup deletes what setup made. A folder stays if it has come to hold tracked files.
forget_setup() {
	[ -s "$root/made" ] || return 0
	as_names <"$root/made" | xargs -0 rm -f 2>/dev/null || :
	sort -r "$root/made" | as_names | xargs -0 rmdir 2>/dev/null || :
	: >"$root/made"
}

# setup_stands succeeds if all that setup made is there, unchanged.
setup_stands() {
	[ -s "$root/made" ] || return 0
	[ -z "$(without "$root/made" "$root/found" | head -n 1)" ] &&
		[ -z "$(find . -path ./.git -prune -o ! -type d -newer "$root/made" -print0 | as_list | in_both - "$root/made" | head -n 1)" ]
}

# sweep KEEP deletes what the last owner added, and the copied files, whose names are its input.
# It prints "kept" if KEEP is true and the setup can stay.
sweep() {
	cd "$work"
	: >>"$root/known"
	inventory >"$root/found"
	without "$root/found" "$root/known" | grep -vx '[.]' >"$root/strays" || :
	as_list >>"$root/strays"
	if $1 && setup_stands; then echo kept; else forget_setup; fi
	[ ! -s "$root/strays" ] || as_names <"$root/strays" | xargs -0 rm -rf
}

undo() {
	rm -f "$root/index.lock"
	trusted read-tree --reset -u "$1"
}

# check_out HEAD FILES STAGED EXCLUDE makes the checkout. EXCLUDE is the text of the user's info/exclude.
check_out() {
	undo "$2"
	remove "$work/.git"
	[ ${#1} = 40 ] || export GIT_DEFAULT_HASH=sha256
	git init -q --template= "$work"
	echo "$root/store/objects" >"$work/.git/objects/info/alternates"
	[ ! -f "$root/store/shallow" ] || cp "$root/store/shallow" "$work/.git/"
	for repository in "$work/.git" "$root/store"; do
		mkdir -p "$repository/info"
		printf %s "$4" >"$repository/info/exclude"
	done
	own update-ref --no-deref HEAD "$1"
	cp -p "$root/index" "$work/.git/index"
	$3 || [ "$1" = "$2" ] || own read-tree --reset "$1"
}

# settle notes which paths are nobody's work.
settle() {
	cd "$work"
	inventory >"$root/known"
}

# undo_setup FILES goes back to a checkout that was never set up.
undo_setup() {
	cd "$work"
	forget_setup
	undo "$1"
	settle
}

# finish_setup FILES adds to the list of what setup made, and prints the untracked paths as git sees them.
finish_setup() {
	cd "$work"
	undo "$1"
	inventory >"$root/found"
	: >>"$root/made"
	without "$root/found" "$root/known" | sort -u - "$root/made" | in_both - "$root/found" >"$root/made.new"
	mv "$root/made.new" "$root/made"
	mv "$root/found" "$root/known"
	trusted ls-files -z --others --exclude-standard
	trusted ls-files -z --others --exclude-standard --ignored --directory
}

# health prints whether the checkout is one, and the kilobytes that are free.
health() {
	if [ -s "$work/.git/HEAD" ] && [ -d "$work/.git/objects" ]; then echo intact; else echo damaged; fi
	df -Pk "$root" | { read -r _ && read -r _ _ _ free _ && echo "$free"; } || :
}

# differences prints HEAD, and then the paths that differ from the checkout.
differences() {
	own rev-parse -q --verify HEAD 2>/dev/null || echo
	trusted ls-files -z --modified --others --exclude-standard
}

# stage NAME BASE starts an index of its own for a snapshot, with the edits to BASE's files.
stage() {
	index=$root/index.$1
	mkdir -p "$work"
	rm -f "$index.lock"
	cp -p "$root/index" "$index"
	trusted read-tree --reset "$2"
	trusted diff-files -z --name-only --ignore-submodules >"$index.paths"
	trusted update-index --remove -z --stdin <"$index.paths" 2>/dev/null || trusted add --update
	rm "$index.paths"
}

# unstaged NAME [PLACEHOLDER...] prints the new files, an empty name, and git's warnings. git lists a nested repository
# as one folder, and looks inside only once the index has an entry beneath it, so each of those gets a placeholder.
unstaged() {
	index=$root/index.$1
	shift
	for placeholder; do
		trusted update-index --add --replace --cacheinfo 100644 "$(trusted hash-object --stdin </dev/null)" "$placeholder"
	done
	{ warnings=$(trusted ls-files -z --others --exclude-standard 2>&1 >&4); } 4>&1
	printf '\0%s' "$warnings"
}

# write_tree NAME adds the files whose names are its input, and prints the tree.
write_tree() {
	index=$root/index.$1
	trusted update-index --add --remove --replace -z --stdin
	trusted write-tree
}

# pack_tree TREE BASE prints a pack of what TREE has and BASE lacks.
pack_tree() {
	export GIT_AUTHOR_NAME=foreman GIT_AUTHOR_EMAIL=foreman@localhost GIT_COMMITTER_NAME=foreman GIT_COMMITTER_EMAIL=foreman@localhost
	commit=$(trusted commit-tree --no-gpg-sign -m snapshot -p "$2" "$1")
	printf '%s\n^%s\n' "$commit" "$2" | trusted pack-objects -q --revs --thin --stdout
}

# pack_commit COMMIT BASE does the same for a commit that was made in the checkout.
pack_commit() { printf '%s\n^%s\n' "$1" "$2" | own pack-objects -q --revs --thin --stdout; }
