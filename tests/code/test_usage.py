import random

import pytest

from ember_core.code.build import build
from ember_core.code.overview import code_map
from ember_core.code.usage import usage

# In each, `used` is used by the files named `yes*`, and by none of those named `no*`.
PROJECTS = {
    "python": {
        "pkg/__init__.py": "",
        "pkg/db/used.py": "class Model:\n    pass\n",
        "pkg/db/yes_base.py": "from .used import Model as Base\n",
        "pkg/yes_relative.py": "from .db import (\n    used,  # why\n)\n",
        "yes_absolute.py": "import pkg.db.used as u\n",
        "pkg/no_top_level.py": "import used\nused.Model\n",
        "pkg/no_words.py": '# from .db.used import Model\nx = "pkg.db.used"\nModel = other.Model\n',
    },
    "python, through a package": {
        "pkg/__init__.py": "from pkg.yes_names import *\n",
        "pkg/yes_names.py": "from pkg.used import Model\n",
        "pkg/used.py": "class Model:\n    pass\n",
        "yes_member.py": "import pkg\nclass A(pkg.Model): pass\n",
        "no_member.py": "import pkg\npkg.other()\n",
    },
    "typescript": {
        "core/package.json": '{"name": "@shop/core"}',
        "core/src/index.ts": "export * from './yes'\n",
        "core/src/yes.ts": "export type { Cart } from './used.js'\n",
        "core/src/used.ts": "export class Cart {}\n",
        "core/src/a/yes_alias.ts": "import Cart from '@/used'\n",
        "app/yes_package.tsx": "import {\n  type Cart as C,\n} from '@shop/core'\n",
        "app/yes_old.js": "const { Cart } = require('../core/src/used')\n",
        "app/no.ts": "import { Cart } from 'used'\n",
    },
    "go": {
        "go.mod": "module example.com/shop\n",
        "errors/used.go": "package errors\n\ntype client struct{}\n\nfunc New() {}\n",
        "errors/yes_method.go": "package errors\n\nfunc (c *client) Close() {}\n",
        "errors/no_local.go": "package errors\n\nfunc a() {\n\tclient := b.New()\n\tclient.Do()\n}\n",
        "errors/no_field.go": "package errors\n\ntype T struct {\n\tNew bool\n}\n\nfunc (t U) New(client int) {}\n",
        "api/yes.go": 'package api\n\nimport e "example.com/shop/errors"\n\nvar x = e.New()\n',
        "api/no_standard.go": 'package api\n\nimport (\n\t"errors"\n)\n\nvar y = errors.New()\n',
    },
    "rust": {
        "core/Cargo.toml": '[package]\nname = "shop-core"\n',
        "core/src/lib.rs": "mod a;\npub use a::Cart;\n",
        "core/src/a/mod.rs": "mod used;\npub use self::yes_super::Cart;\n",
        "core/src/a/used.rs": "pub struct Cart;\n",
        "core/src/a/yes_super.rs": "pub use super::used::Cart;\n",
        "core/src/yes_tree.rs": "use crate::{b::{self, X}, a::{used::Cart as C}};\n",
        "cli/src/yes_crate.rs": "fn f<'a>(c: shop_core::Cart) {}\n",
        "core/src/no.rs": "use other::used::Cart;\n",
    },
    "java": {
        "src/main/java/a/used.java": "package a;\npublic class used {}\n",
        "src/main/java/a/yes_near.java": "package a;\nclass A { used u; }\n",
        "src/main/java/b/yes_star.java": "package b;\nimport a.*;\nclass B { used u; }\n",
        "src/main/java/b/yes_named.java": "package b;\nimport static a.used.MAX;\nclass C {}\n",
        "src/main/java/b/no.java": "package b;\nimport other.used;\nclass D { used u; }\n",
    },
    "c": {
        "include/shop/used.h": "typedef struct cart_item { int a; } cart_item;\n",
        "include/shop/yes_all.h": '#include "used.h"\n',
        "src/yes_through.c": "#include <shop/yes_all.h>\ncart_item item;\n",
        "src/no.c": "int cart_item;\n",
    },
    "ruby": {
        "lib/shop/used.rb": "module Shop\n  class Cart\n  end\nend\n",
        "lib/yes_require.rb": "require 'shop/used'\n",
        "app/yes_autoloaded.rb": "Shop::Cart.new\n",
        "lib/shop/no.rb": "module Shop\n  class Bag\n  end\nend\n",
        "app/no_namespace.rb": "Shop.run\n",
    },
}


@pytest.mark.parametrize("files", PROJECTS.values(), ids=PROJECTS)
def test_a_file_is_used_by_those_that_reach_it_and_not_by_those_that_share_a_name(index, shop, files):
    def users():
        build(index)
        return usage(index)[used].referenced_by

    (used,) = [path for path in files if "/used." in path]
    unrelated = {path for path in files if path.rpartition("/")[2].startswith("no")}
    for path in files.keys() - unrelated:
        shop.write(path, files[path])
    before = users()
    assert before >= sum("yes" in path for path in files)
    for path in unrelated:
        shop.write(path, files[path])
    assert users() == before


@pytest.mark.parametrize(
    ("path", "text", "starts"),
    [
        ("a.py", "class Command:\n    def main(self):\n        pass\n", False),
        ("A.java", "class A {\n  @Deprecated\n  public static void main(String[] a) {}\n}\n", True),
        ("A.java", "class A {\n  void main() {}\n}\n", False),
        ("A.cs", "class A {\n  static async Task Main() {}\n}\n", True),
        ("cmd/a/b/run.go", "package main\n\nfunc main() {}\n", True),
        ("a.go", "package shop\n\nfunc main() {}\n", False),
        ("a.go", "package main\n\nfunc (a A) main() {}\n", False),
        ("build.rs", "fn main() {}\n", False),
        ("scripts/release.py", "def main():\n    pass\n", False),
        ("a.js", "export function Main() {}\n", False),
    ],
)
def test_only_what_starts_a_program_is_an_entry_point(index, shop, path, text, starts):
    shop.write(path, text)
    assert (path in [each["path"] for each in code_map(index)["entry_points"]]) == starts


@pytest.mark.parametrize("suffix", ["py", "ts", "go", "rs", "java", "c", "rb", "kt"])
def test_any_jumble_of_imports_can_be_mapped(index, shop, suffix):
    pieces = (
        "import from use require export #include mod crate super self as a b . .. / :: { } ( ) , ; * ' \" @"
    )
    chance = random.Random(suffix)
    for number in range(12):
        words = chance.choices([*pieces.split(), *" " * 12, "\n", "\n", "\nimport "], k=400)
        shop.write(f"{'a/' * (number % 3)}b{number}.{suffix}", "".join(words))
    assert len(code_map(index)["key_files"]) == 17
