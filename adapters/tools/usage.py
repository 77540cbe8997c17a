"""How the commonly guarded programs spell their options and subcommands. Tables only.

A program that is missing here is read by the usual conventions.
"""

_NODE = "-g|--global -D|--save-dev --silent -f|--force --dry-run -h|--help --registry="
_TERRAFORM = "-help|--help -auto-approve|--auto-approve -destroy|--destroy -var= -target="

# `|` joins an option's spellings, and `=` marks one that takes a value. A subcommand also has the
# options of the commands above it, except under git. `--dry-run` is listed only where it is real.
OPTIONS = {
    "git": "-C= -c= --git-dir= --work-tree= --namespace= --config-env= -P|--no-pager"
    " -p|--paginate --bare --no-optional-locks --literal-pathspecs --no-replace-objects",
    "git add": "-A|--all -f|--force -u|--update -p|--patch -n|--dry-run",
    "git branch": "-d|--delete -f|--force -m|--move -r|--remotes -a|--all -u|--set-upstream-to=",
    "git checkout": "-f|--force -b= -B= -p|--patch",
    "git clean": "-f|--force -n|--dry-run -e|--exclude=",
    "git commit": "-n|--no-verify -a|--all -m|--message= -F|--file= -C|--reuse-message= -c= -t="
    " --author= --date= --trailer= --fixup= --squash= -s|--signoff -S|--gpg-sign --dry-run",
    "git config": "-f|--file= -l|--list",
    "git merge": "-m|--message= -s|--strategy= -X|--strategy-option=",
    "git pull": "-r|--rebase -f|--force -s|--strategy= -X|--strategy-option=",
    "git push": "-f|--force -d|--delete -u|--set-upstream -o|--push-option= --repo= -n|--dry-run",
    "git rebase": "-i|--interactive -x|--exec= --onto= -s|--strategy= -X|--strategy-option=",
    "git restore": "-S|--staged -W|--worktree -s|--source=",
    "git rm": "-f|--force -n|--dry-run",
    "git stash": "-m|--message= -u|--include-untracked -a|--all -q|--quiet",
    "git switch": "-f|--force|--discard-changes -c|--create= -C|--force-create=",
    "git tag": "-d|--delete -f|--force -a|--annotate -l|--list -m|--message=",
    "git worktree": "-f|--force -b= -B=",
    "gh": "-R|--repo= -b|--body= -t|--title= -h|--help",
    "gh api": "-X|--method= -f|--raw-field= -F|--field= -H|--header= -q|--jq=",
    "gh pr create": "-d|--draft -B|--base= -H|--head= --dry-run",
    "gh pr merge": "-s|--squash -m|--merge -r|--rebase -d|--delete-branch",
    "rm": "-r|-R|--recursive -f|--force -d|--dir -v|--verbose",
    "cp": "-r|-R|--recursive -f|--force -a|--archive -t|--target-directory=",
    "mv": "-f|--force -t|--target-directory=",
    "chmod": "-R|--recursive",
    "chown": "-R|--recursive",
    "sed": "-i|--in-place -e|--expression= -f|--file=",
    "rsync": "-n|--dry-run -a|--archive -r|--recursive -e|--rsh= --exclude=",
    "curl": "-X|--request= -d|--data= -H|--header= -o|--output= -k|--insecure -u|--user=",
    "find": "-name= -iname= -path= -regex= -type=",
    "make": "-C|--directory= -f|--file= -n|--dry-run|--just-print",
    "sudo": "-u|--user= -g|--group=",
    "python": "-m= -c= -W= -X=",
    "npm": f"{_NODE} -s|--silent -w|--workspace= -C|--prefix=",
    "pnpm": f"{_NODE} -F|--filter= -C|--dir= -r|--recursive -w|--workspace-root",
    "yarn": "-D|--dev --silent --cwd= -h|--help",
    "pip": "-U|--upgrade -e|--editable= -r|--requirement= -c|--constraint= -i|--index-url="
    " -q|--quiet --dry-run -h|--help",
    "cargo": "-p|--package= --manifest-path= -h|--help",
    "cargo publish": "-n|--dry-run",
    "apt": "-y|--yes|--assume-yes -s|--dry-run|--simulate -o|--option=",
    "docker": "-H|--host= --context= -f|--force -a|--all",
    "docker compose": "-f|--file= -p|--project-name= --profile= --env-file= --dry-run",
    "docker compose down": "-v|--volumes",
    "docker compose up": "-d|--detach",
    "docker compose rm": "-f|--force -v|--volumes",
    "kubectl": "-n|--namespace= --context= --kubeconfig= -f|--filename= -l|--selector="
    " -o|--output= -A|--all-namespaces --dry-run -h|--help",
    "helm": "-n|--namespace= --kube-context= -f|--values= --dry-run -h|--help",
    "terraform": _TERRAFORM,
    "tofu": _TERRAFORM,
    "aws": "--profile= --region= --output= --dry-run|--dryrun",
}
# Their options have one dash and many letters, so `-delete` is no cluster.
SINGLE_DASH = {"find", "terraform", "tofu", "go", "java", "xcodebuild", "openssl", "ffmpeg"}
# One option that stands for several.
SHORTHANDS = {("git branch", "-D"): ("-d", "-f"), ("git branch", "-M"): ("-m", "-f")}

PROGRAM_ALIASES = {"docker-compose": "docker compose", "apt-get": "apt", "gmake": "make"}
SUBCOMMAND_ALIASES = {
    "npm": {
        **dict.fromkeys(("i", "in", "add"), "install"),
        **dict.fromkeys(("un", "rm", "r", "remove"), "uninstall"),
        "run-script": "run",
        "t": "test",
        "up": "update",
    },
    "pnpm": {"i": "install", "rm": "remove", "uninstall": "remove", "up": "update", "t": "test"},
    "bun": {"i": "install", "a": "add", "rm": "remove"},
    "brew": {"rm": "uninstall", "remove": "uninstall"},
    "helm": {"delete": "uninstall", "del": "uninstall"},
    "git": {"stage": "add"},
    "git remote": {"rm": "remove"},
    "kubectl delete": {"ns": "namespace", "namespaces": "namespace", "pods": "pod", "po": "pod"},
}
# Longer ways to say the same.
LONG_FORMS = {
    "docker image push": "docker push",
    "docker image rm": "docker rmi",
    "docker container rm": "docker rm",
    "docker container run": "docker run",
    "docker container stop": "docker stop",
    "docker container kill": "docker kill",
    "pnpm run": "pnpm",
    "yarn run": "yarn",
}

# A program's first operand is taken for a subcommand, except for these.
NO_SUBCOMMANDS = {
    *("rm", "rmdir", "cp", "mv", "ln", "cat", "tee", "touch", "sed", "chmod", "chown", "dd"),
    *("kill", "pkill", "killall", "curl", "wget", "rsync", "scp", "find", "pytest"),
    *("make", "mvn", "mvnw", "gradle", "gradlew", "rake"),
}
# The next operand of these is a subcommand too.
GROUPS = {
    *("git stash", "git remote", "git worktree", "git submodule", "git reflog", "git lfs"),
    *("gh pr", "gh issue", "gh repo", "gh release", "gh run", "gh workflow", "gh secret"),
    *("docker compose", "docker system", "docker volume", "docker image", "docker container"),
    *("npm run", "bun run", "uv pip", "uv run", "terraform state", "aws s3"),
}
