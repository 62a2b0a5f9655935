# A tag such as v1.2.3 moves v1, and needs no set-up. Users then build the image in each job.
# To spare them that, set the repository variable IMAGE to a name in GitHub's container registry,
# host included: the image is then published there, and v1 pulls it. Make that image public.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions:
  contents: read

concurrency: release

jobs:
  test:
    uses: ./.github/workflows/test.yml

  publish:
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write
      packages: write
    env:
      IMAGE: ${{ vars.IMAGE }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - name: Check the version
        run: |
          if ! grep -qxF "__version__ = \"${GITHUB_REF_NAME#v}\"" gate/__init__.py; then
            echo "::error::gate/__init__.py does not have the version $GITHUB_REF_NAME."
            exit 1
          fi
      - name: Log in to the registry
        if: env.IMAGE
        env:
          TOKEN: ${{ github.token }}
        run: docker login "${IMAGE%%/*}" --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
      - uses: docker/setup-qemu-action@v3
        if: env.IMAGE
      - uses: docker/setup-buildx-action@v3
        if: env.IMAGE
      - id: image
        if: env.IMAGE
        uses: docker/build-push-action@v6
        with:
          context: .
          platforms: linux/amd64,linux/arm64
          push: true
          tags: ${{ env.IMAGE }}:${{ github.ref_name }}
          labels: org.opencontainers.image.source=${{ github.server_url }}/${{ github.repository }}
      - name: Move the major tag
        env:
          DIGEST: ${{ steps.image.outputs.digest }}
        run: |
          major=${GITHUB_REF_NAME%%.*}
          newest=$(git tag --list "$major.*.*" --sort=-version:refname | grep -vF -e - | sed -n 1p)
          if [ "$newest" != "$GITHUB_REF_NAME" ]; then
            echo "$major stays with $newest."
            exit 0
          fi
          if [ -n "$DIGEST" ]; then
            # The tag's users then pull the image and build nothing.
            sed -i "s|^  image: Dockerfile$|  image: docker://$IMAGE@$DIGEST|" action.yml
            git add action.yml
          fi
          # GitHub refuses this token a ref whose workflow files differ from every branch's, and
          # no `permissions` entry allows it. So the tag gets a commit with no workflow or parent.
          git rm -r --cached --quiet --ignore-unmatch .github/workflows
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          commit=$(git commit-tree -m "Release $GITHUB_REF_NAME" "$(git write-tree)")
          # A tag of its own keeps the commit for those who pin it, once the major tag has moved on.
          git push --force origin "$commit:refs/tags/$major" "$commit:refs/tags/action/$GITHUB_REF_NAME"
