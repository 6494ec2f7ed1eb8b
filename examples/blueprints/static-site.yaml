spec_version: 2
description: >-
  Builds a small website on the agent's own machine. Its pages, logo and stylesheet are made in parallel,
  then packed with a checksum manifest. Needs no cloud and no inputs.

inputs:
  title:
    type: string
    description: The site's name. It also decides the logo's shape.
    default: Harvest Notes
  accent:
    type: string
    description: The colour of links and of the logo.
    default: '#b45309'
    pattern: '^#[0-9a-fA-F]{6}$'
    validation-description: 'A colour such as #b45309.'
  topics:
    type: list
    description: One page is made for each.
    default: [Sowing, Growing, Harvest]

outputs:
  site:
    value: 'file://{{ .grains.folder.outputs.path }}/site/index.html'
    kind: link
    quick: true
  archive:
    value: '{{ .grains.package.outputs.archive }}'
  pages:
    value: '{{ .grains.pages.outputs.files }}'

grains:
  folder:
    kind: ansible
    spec:
      source:
        path: static-site/folder.yaml
      inputs:
        - environment_id: '{{ envId }}'
      outputs:
        - path
      on-destroy:
        source:
          path: static-site/remove.yaml
        inputs:
          # The default serves a grain that failed before it made the folder.
          - paths: ['{{ .grains.folder.outputs.path | default: "" }}']

  pages:
    kind: ansible
    depends-on: folder
    spec:
      source:
        path: static-site/pages.yaml
      inputs:
        - folder: '{{ .grains.folder.outputs.path }}'
        - title: '{{ .inputs.title }}'
        - topics: '{{ .inputs.topics }}'
        - environment_id: '{{ envId }}'
      outputs:
        - files

  logo:
    kind: ansible
    depends-on: folder
    spec:
      source:
        path: static-site/logo.yaml
      inputs:
        - folder: '{{ .grains.folder.outputs.path }}'
        - title: '{{ .inputs.title }}'
        - accent: '{{ .inputs.accent }}'
      outputs:
        - file

  styles:
    kind: ansible
    depends-on: folder
    spec:
      source:
        path: static-site/styles.yaml
      inputs:
        - folder: '{{ .grains.folder.outputs.path }}'
        - accent: '{{ .inputs.accent }}'
      outputs:
        - file

  package:
    kind: ansible
    depends-on: pages, logo, styles
    spec:
      source:
        path: static-site/package.yaml
      inputs:
        # Any ancestor's outputs can be read, not only a direct dependency's.
        - folder: '{{ .grains.folder.outputs.path }}'
        - pages: '{{ .grains.pages.outputs.files }}'
        - assets:
            - '{{ .grains.logo.outputs.file }}'
            - '{{ .grains.styles.outputs.file }}'
        # An update runs a grain only if its own inputs change, and the files' names stay the same.
        - made_from: ['{{ .inputs.title }}', '{{ .inputs.accent }}', '{{ .inputs.topics }}']
      outputs:
        - archive
      actions:
        backup:
          description: Keeps a copy of the archive until the environment ends.
          source:
            path: static-site/backup.yaml
          parameters:
            label:
              description: The copy's name.
              default: latest
              pattern: '^[a-z0-9-]{1,40}$'
              validation-description: Up to 40 lower-case letters, digits and hyphens.
      on-destroy:
        source:
          path: static-site/remove.yaml
        inputs:
          - paths: ['{{ .grains.folder.outputs.path }}/site.tar.gz']
