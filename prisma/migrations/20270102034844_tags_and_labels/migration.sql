-- CreateEnum
CREATE TYPE "tag_scope" AS ENUM ('account', 'space', 'blueprint', 'environment');

-- AlterTable
ALTER TABLE "grains" ADD COLUMN     "tags" JSONB;

-- AlterTable
ALTER TABLE "policies" ADD COLUMN     "allows_scheduling" BOOLEAN NOT NULL DEFAULT false;

-- CreateTable
CREATE TABLE "catalog_items" (
    "id" SERIAL NOT NULL,
    "repository_id" INTEGER NOT NULL,
    "blueprint_name" TEXT NOT NULL,
    "display_name" TEXT,
    "icon" TEXT,
    "custom_icon_key" TEXT,
    "in_asset_library" BOOLEAN NOT NULL DEFAULT false,

    CONSTRAINT "catalog_items_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "catalog_labels" (
    "id" SERIAL NOT NULL,
    "space_id" INTEGER NOT NULL,
    "name" TEXT NOT NULL,
    "color" TEXT NOT NULL,
    "is_quick_filter" BOOLEAN NOT NULL,

    CONSTRAINT "catalog_labels_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "custom_icons" (
    "key" TEXT NOT NULL,
    "space_id" INTEGER NOT NULL,
    "file_name" TEXT NOT NULL,
    "url" TEXT NOT NULL,

    CONSTRAINT "custom_icons_pkey" PRIMARY KEY ("key")
);

-- CreateTable
CREATE TABLE "account_labels" (
    "key" TEXT NOT NULL,
    "value" TEXT NOT NULL,

    CONSTRAINT "account_labels_pkey" PRIMARY KEY ("key","value")
);

-- CreateTable
CREATE TABLE "tags" (
    "id" SERIAL NOT NULL,
    "name" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "scope" "tag_scope" NOT NULL,
    "description" TEXT,
    "possible_values" TEXT[],

    CONSTRAINT "tags_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "space_tags" (
    "tag_id" INTEGER NOT NULL,
    "space_id" INTEGER NOT NULL,
    "value" TEXT NOT NULL,

    CONSTRAINT "space_tags_pkey" PRIMARY KEY ("tag_id","space_id")
);

-- CreateTable
CREATE TABLE "blueprint_tags" (
    "tag_id" INTEGER NOT NULL,
    "repository_id" INTEGER NOT NULL,
    "blueprint_name" TEXT NOT NULL,
    "value" TEXT NOT NULL,

    CONSTRAINT "blueprint_tags_pkey" PRIMARY KEY ("tag_id","repository_id","blueprint_name")
);

-- CreateTable
CREATE TABLE "_item_labels" (
    "A" INTEGER NOT NULL,
    "B" INTEGER NOT NULL,

    CONSTRAINT "_item_labels_AB_pkey" PRIMARY KEY ("A","B")
);

-- CreateIndex
CREATE UNIQUE INDEX "catalog_items_repository_id_blueprint_name_key" ON "catalog_items"("repository_id", "blueprint_name");

-- CreateIndex
CREATE UNIQUE INDEX "catalog_labels_space_id_name_key" ON "catalog_labels"("space_id", "name");

-- CreateIndex
CREATE UNIQUE INDEX "custom_icons_space_id_file_name_key" ON "custom_icons"("space_id", "file_name");

-- CreateIndex
CREATE UNIQUE INDEX "tags_name_key" ON "tags"("name");

-- CreateIndex
CREATE INDEX "_item_labels_B_index" ON "_item_labels"("B");

-- AddForeignKey
ALTER TABLE "catalog_items" ADD CONSTRAINT "catalog_items_repository_id_fkey" FOREIGN KEY ("repository_id") REFERENCES "repositories"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "catalog_items" ADD CONSTRAINT "catalog_items_custom_icon_key_fkey" FOREIGN KEY ("custom_icon_key") REFERENCES "custom_icons"("key") ON DELETE SET NULL ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "catalog_labels" ADD CONSTRAINT "catalog_labels_space_id_fkey" FOREIGN KEY ("space_id") REFERENCES "spaces"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "custom_icons" ADD CONSTRAINT "custom_icons_space_id_fkey" FOREIGN KEY ("space_id") REFERENCES "spaces"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "space_tags" ADD CONSTRAINT "space_tags_tag_id_fkey" FOREIGN KEY ("tag_id") REFERENCES "tags"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "space_tags" ADD CONSTRAINT "space_tags_space_id_fkey" FOREIGN KEY ("space_id") REFERENCES "spaces"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "blueprint_tags" ADD CONSTRAINT "blueprint_tags_tag_id_fkey" FOREIGN KEY ("tag_id") REFERENCES "tags"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "blueprint_tags" ADD CONSTRAINT "blueprint_tags_repository_id_fkey" FOREIGN KEY ("repository_id") REFERENCES "repositories"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "_item_labels" ADD CONSTRAINT "_item_labels_A_fkey" FOREIGN KEY ("A") REFERENCES "catalog_items"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "_item_labels" ADD CONSTRAINT "_item_labels_B_fkey" FOREIGN KEY ("B") REFERENCES "catalog_labels"("id") ON DELETE CASCADE ON UPDATE CASCADE;
