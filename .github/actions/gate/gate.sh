#!/usr/bin/env bash
# The steps of action.yml. Nothing that a pull request's author writes, such as its title, is read.
# shellcheck disable=SC2153 # Upper-case names come from action.yml.
set -euo pipefail
shopt -s inherit_errexit

api() { gh api "repos/$GITHUB_REPOSITORY/$1" "${@:2}"; }
list() { api "$1" --paginate | jq -s 'add // []'; }
give() { echo "$1=$2" >>"$GITHUB_OUTPUT"; }

# Reads logins, and succeeds if one of them may write to the repository.
any_writer() {
	local login
	while read -r login && [ -n "$login" ]; do
		case $(api "collaborators/$login/permission" </dev/null | jq -r .permission) in admin | write) return 0 ;; esac
	done
	return 1
}

# Lists the people, other than the author, whose last word on a pull request approves its head.
approvers() {
	list "pulls/$(jq .number <<<"$1")/reviews" | jq -r --argjson pull "$1" '
		map(select(.user.type == "User" and .user.login != $pull.user.login and .state != "COMMENTED" and .state != "PENDING"))
		| group_by(.user.login)[] | max_by(.submitted_at)
		| select(.state == "APPROVED" and .commit_id == $pull.head.sha) | .user.login'
}

# Names the person, other than the author, who put on the label that a pull request still has.
labeller() {
	list "issues/$(jq .number <<<"$1")/events" | jq -r --argjson pull "$1" '
		map(select(.label.name == env.LABEL)) | last
		| select(.event == "labeled" and .actor.type == "User" and .actor.login != $pull.user.login) | .actor.login'
}

find_change() {
	local pull base approval flags=""
	case $EVENT in
	push) # Running the profile on the branch itself fills the cache.
		give base "$HEAD" && give head "$HEAD"
		return
		;;
	merge_group) # GitHub names the entry gh-readonly-queue/BASE/pr-NUMBER-PARENT.
		[[ $BRANCH =~ ^gh-readonly-queue/.+/pr-([0-9]+)-([0-9a-f]+)$ ]]
		base=${BASH_REMATCH[2]} approval=--fail-on=blocked
		pull=$(api "pulls/${BASH_REMATCH[1]}")
		;;
	*)
		pull=$(list 'pulls?state=open&per_page=100' | jq 'map(select(.head.sha == env.HEAD)) | sort_by(.base.ref != env.DEFAULT_BRANCH) | first // empty')
		[ -n "$pull" ] || return 0 # A newer push has replaced this head.
		base=refs/remotes/origin/$(jq -r .base.ref <<<"$pull") approval=--approved=$HEAD
		;;
	esac
	pull=$(jq -c '{number, user: {login: .user.login}, head: {sha: .head.sha}, base: {ref: .base.ref}}' <<<"$pull")
	# A status belongs to a commit, so its name says which branch's rules gave it.
	give context "nomarmy/$(jq -r .base.ref <<<"$pull")" && give head "$HEAD" && give base "$base"
	git -c credential.helper='!gh auth git-credential' fetch --quiet --no-tags --no-recurse-submodules origin "$HEAD"
	if any_writer <<<"$(approvers "$pull")"; then flags+=" $approval"; fi
	if any_writer <<<"$(labeller "$pull")"; then flags+=" --refactor"; fi
	give flags "$flags"
}

verify() {
	local status=0 flags
	read -ra flags <<<"$FLAGS"
	nomarmy verify --full --base "$BASE" --head "$HEAD" "${flags[@]}" --format markdown --output "html=$RUNNER_TEMP/nomarmy.html" \
		>>"$GITHUB_STEP_SUMMARY" || status=$?
	give status "$status"
}

post() {
	local state=failure words
	case $STATUS in
	0) state=success words="Accepted or approved" ;;
	1) words="Blocked" ;;
	3 | 4) words="Needs a review: open the report, then approve the pull request" ;;
	*) state=error words="No verdict" ;;
	esac
	api "statuses/$HEAD" -f state="$state" -f context="$CONTEXT" -f description="$words" \
		-f target_url="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID" >/dev/null
}

case $1 in
find) find_change ;;
verify) verify ;;
post) post ;;
esac
