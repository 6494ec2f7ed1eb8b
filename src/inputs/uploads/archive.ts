import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { Header, Pax } from 'tar';

const TAR_BLOCK = 512;

export interface UploadedFile {
  name: string;
  content: Buffer;
}

/** A .tar.gz of the files. It is built in memory, so that they are never on the server's disk unencrypted. */
export function packFiles(files: UploadedFile[]): Promise<Buffer> {
  const blocks = files.flatMap(({ name, content }) => {
    const header = Buffer.alloc(TAR_BLOCK);
    new Header({ path: 'file', type: 'File', mode: 0o644, size: content.length, mtime: new Date(0) }).encode(
      header,
    );
    const padding = Buffer.alloc((TAR_BLOCK - (content.length % TAR_BLOCK)) % TAR_BLOCK);
    // The plain header has no room for a long name.
    return [new Pax({ path: name }).encode(), header, content, padding];
  });
  return promisify(gzip)(Buffer.concat([...blocks, Buffer.alloc(2 * TAR_BLOCK)]));
}
