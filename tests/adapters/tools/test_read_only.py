import pytest

from adapters.tools.read_only import only_reads

READS = r"""
cat price.py
ls -la src/ 2>/dev/null || echo none
cd src && grep -rn "round(" . --include='*.py' | head -50
rg -n 'a > b|tax' -g '!node_modules' 2>&1 | sort | uniq -c | sort -rn
rg --files | sed -n '1,200p'
nl -ba price.py | sed -n '10,40p;90,$p'
sed -n '/^def tax/,/^$/p' price.py
sed -e 's/a/b/g' -e 's|x|y|' price.py
awk -F: 'NR>=10 && NR<=20 {print $1}' price.py
find . -name '*.py' -not -path './.git/*' -exec wc -l {} +
find . -type f -print0 | xargs -0 grep -l tax
for f in src/*.py; do echo "== $f"; head -5 "$f"; done
if [ -f Makefile ]; then cat Makefile; fi
wc -l $(git ls-files '*.py')
git status --short && git --no-pager log --oneline -5 && git -C .. diff HEAD~1 -- a.py
git branch -a; git branch --show-current; git tag --list 'v*'; git remote -v; git stash list
git branch --contains HEAD
GIT_PAGER=cat LC_ALL=C git show HEAD:price.py
bash -lc 'cat a | /usr/bin/wc -l'
timeout 5 tree -L 2 $HOME/src
python3 --version; command -v uv
jq .scripts <package.json
for f in src/*.py a.py; do echo "== $f"; sed -n 1,20p "${f}"; done
git diff $(git merge-base HEAD main) -- a.py; git log -SOrder; git config user.name
cat a | awk '$3 > 5' | awk '/@app/' | sed -n '$p'
set -euo pipefail; export LC_ALL=C; date -Iseconds
node -v; python3 -V; go version; pip show click; npm ls --depth=0; gh pr view 12
"""
WRITES = r"""
echo x > a
echo x >>a
cat a 2> errors
cat a &>b
cat a >& b
cat a >| b
cat <> a
> a
{ ls; } > a
(ls) > a
for f in a; do ls; done > a
[ 1 > 0 ]
ls; touch a
ls & rm a
ls | tee a
echo $(touch a)
echo "`touch a`"
cat <(touch a)
x=$(touch a)
[ -n "$(touch a)" ]
for f in $(touch a); do ls; done
ls() { touch a; }; ls
sed -i s/a/b/ a
sed -ni p a
sed --in-place=.bak p a
sed -n 'w b' a
sed 's/a/b/w b' a
sed -n -e p -e '1e touch b' a
sed -f script a
sed $FLAGS p a
for f in -i; do sed p $f a; done
for f in a; do f=-i; sed p $f a; done
for f in a; do read f; sed p $f a; done
for f in a; do ls > $f; done
for f in rm; do $f a; done
git diff $(echo --output=a)
date -s 10:00
pip install click
gh pr merge 12
awk '{print > "b"}' a
awk 'BEGIN {system("touch a")}'
awk -i inplace 1 a
sort -o a a
sort -uo a a
uniq a b
uniq *.txt
rg $(echo --pre=rm) x .
for p in -delete; do find . $p; done
tree -o a
find . -delete
find . -exec rm {} \;
find . -execdir sh -c 'touch a' \;
find . -fprint a
fd -x rm
rg --pre ./script x
ls | xargs rm
echo -i | xargs sed p a
env touch a
env -S 'touch a'
timeout 5 make
bash -c 'touch a'
bash script.sh
bash ls
sh
echo 'touch a' | sh
eval 'touch a'
./cat a
PATH=. ls
PATH=.; ls
export PATH=.
GIT_EXTERNAL_DIFF=./script git diff
$PROGRAM a
python3 -c 'open("a", "w")'
pytest
npm install
curl -O https://example.invalid/a
apply_patch
git checkout .
git stash
git branch topic
git branch -D topic
git branch -l -D topic
git tag v1
git tag -a v1 -m x
git remote add origin x
git config user.name x
git reflog expire --all
git diff --output=a
git grep -Otouch x
git -c core.pager='touch a' log
echo 'never closed
"""


@pytest.mark.parametrize("line", READS.strip().splitlines())
def test_reading_and_searching_only_read(line):
    assert only_reads(line)


@pytest.mark.parametrize(
    "line",
    [
        *WRITES.strip().splitlines(),
        "cat <<EOF >a\nx\nEOF",
        "cat <<EOF\n$(touch a)\nEOF",
        "ls\ntouch a",
    ],
)
def test_whatever_could_write_does_not(line):
    assert not only_reads(line)
