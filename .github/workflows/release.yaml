name: Release

on:
  push:
    tags: ['v[0-9]+.[0-9]+.[0-9]+']

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  version:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    outputs:
      number: ${{ steps.names.outputs.number }}
      owner: ${{ steps.names.outputs.owner }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Check that the files name the tag's version
        id: names
        run: |
          number=${GITHUB_REF_NAME#v}
          test "$(jq -r .version package.json)" = "$number"
          grep -Fx "version: $number" deploy/chart/Chart.yaml
          grep -Fx "appVersion: $number" deploy/chart/Chart.yaml
          grep -Fx "version: $number" deploy/helm-plugin/plugin.yaml
          # A registry takes only lower case.
          printf 'number=%s\nowner=%s\n' "$number" "${GITHUB_REPOSITORY_OWNER,,}" >>"$GITHUB_OUTPUT"

  ci:
    needs: version
    uses: ./.github/workflows/ci.yaml
    permissions:
      contents: read

  live:
    needs: version
    uses: ./.github/workflows/live.yaml
    permissions:
      contents: read

  image-and-chart:
    needs: [version, ci, live]
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      packages: write
    env:
      VERSION: ${{ needs.version.outputs.number }}
      IMAGE: ghcr.io/${{ needs.version.outputs.owner }}/fission-envoy:${{ needs.version.outputs.number }}
      CHARTS: oci://ghcr.io/${{ needs.version.outputs.owner }}/charts
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - uses: azure/setup-helm@v4
      - name: Log in
        env:
          TOKEN: ${{ github.token }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
      - name: Publish the image
        run: |
          docker buildx build --platform linux/amd64,linux/arm64 --tag "$IMAGE" --push \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" .
      - name: Publish the chart, with that image as its default
        run: |
          sed -i "s|^image: ''$|image: $IMAGE|" deploy/chart/values.yaml
          grep -Fx "image: $IMAGE" deploy/chart/values.yaml
          helm package deploy/chart
          helm push "fission-envoy-$VERSION.tgz" "$CHARTS"

  # Last, since a package's version cannot be published twice.
  package:
    needs: image-and-chart
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      # For trusted publishing: npm trades this job's identity for a short-lived token.
      id-token: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # Trusted publishing needs npm 11.5.1 or later, which Node 24 brings.
      - uses: actions/setup-node@v4
        with:
          node-version: 24
          check-latest: true
      - name: Name this repository in the package, since npm compares it with the job's
        run: npm pkg set repository.type=git "repository.url=git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
      - run: npm publish
