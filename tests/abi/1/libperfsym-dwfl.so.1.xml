<abi-corpus version='2.1' soname='libperfsym-dwfl.so.1'>
  <elf-function-symbols>
    <elf-symbol name='perfsym_dwfl_conflict' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_dwfl_free' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_dwfl_module' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_dwfl_new' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_dwfl_session' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_dwfl_update' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
  </elf-function-symbols>
  <abi-instr address-size='64' path='build/src/CMakeFiles/perfsym-dwfl.dir/Unity/unity_api_dwfl_cxx.cxx' language='LANG_C_plus_plus_14'>
    <type-decl name='bool' size-in-bits='8' id='type-id-1'/>
    <type-decl name='char' size-in-bits='8' id='type-id-2'/>
    <enum-decl name='perfsym_status' id='type-id-3'>
      <underlying-type type-id='type-id-4'/>
      <enumerator name='PERFSYM_OK' value='0'/>
      <enumerator name='PERFSYM_ERROR_ARGUMENT' value='1'/>
      <enumerator name='PERFSYM_ERROR_SYSTEM' value='2'/>
      <enumerator name='PERFSYM_ERROR_FORMAT' value='3'/>
      <enumerator name='PERFSYM_ERROR_MEMORY' value='4'/>
    </enum-decl>
    <type-decl name='int' size-in-bits='32' id='type-id-5'/>
    <type-decl name='long int' size-in-bits='64' id='type-id-6'/>
    <type-decl name='long long int' size-in-bits='64' id='type-id-7'/>
    <class-decl name='perfsym_mapping' size-in-bits='448' is-struct='yes' visibility='default' id='type-id-8'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='start' type-id='type-id-9' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='length' type-id='type-id-9' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='offset' type-id='type-id-9' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='path' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='file' type-id='type-id-10' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='bias' type-id='type-id-9' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='has_bias' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='392'>
        <var-decl name='has_code' type-id='type-id-11' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='Dwfl' type-id='type-id-12' id='type-id-13'/>
    <typedef-decl name='Dwfl_Module' type-id='type-id-14' id='type-id-15'/>
    <typedef-decl name='__uint64_t' type-id='type-id-16' id='type-id-17'/>
    <typedef-decl name='__uint8_t' type-id='type-id-18' id='type-id-19'/>
    <typedef-decl name='perfsym_space' type-id='type-id-20' id='type-id-21'/>
    <typedef-decl name='perfsym_status' type-id='type-id-3' id='type-id-22'/>
    <typedef-decl name='uint64_t' type-id='type-id-17' id='type-id-9'/>
    <typedef-decl name='uint8_t' type-id='type-id-19' id='type-id-11'/>
    <type-decl name='unnamed-enum-underlying-type-32' is-anonymous='yes' size-in-bits='32' alignment-in-bits='32' id='type-id-4'/>
    <type-decl name='unsigned char' size-in-bits='8' id='type-id-18'/>
    <type-decl name='unsigned long int' size-in-bits='64' id='type-id-16'/>
    <pointer-type-def type-id='type-id-12' size-in-bits='64' id='type-id-23'/>
    <pointer-type-def type-id='type-id-13' size-in-bits='64' id='type-id-24'/>
    <qualified-type-def type-id='type-id-23' const='yes' id='type-id-25'/>
    <reference-type-def kind='lvalue' type-id='type-id-25' size-in-bits='64' id='type-id-26'/>
    <reference-type-def kind='lvalue' type-id='type-id-23' size-in-bits='64' id='type-id-27'/>
    <pointer-type-def type-id='type-id-15' size-in-bits='64' id='type-id-28'/>
    <pointer-type-def type-id='type-id-2' size-in-bits='64' id='type-id-29'/>
    <qualified-type-def type-id='type-id-2' const='yes' id='type-id-30'/>
    <reference-type-def kind='lvalue' type-id='type-id-30' size-in-bits='64' id='type-id-31'/>
    <pointer-type-def type-id='type-id-30' size-in-bits='64' id='type-id-10'/>
    <qualified-type-def type-id='type-id-8' const='yes' id='type-id-32'/>
    <pointer-type-def type-id='type-id-32' size-in-bits='64' id='type-id-33'/>
    <qualified-type-def type-id='type-id-33' const='yes' id='type-id-34'/>
    <reference-type-def kind='lvalue' type-id='type-id-34' size-in-bits='64' id='type-id-35'/>
    <reference-type-def kind='rvalue' type-id='type-id-33' size-in-bits='64' id='type-id-36'/>
    <pointer-type-def type-id='type-id-33' size-in-bits='64' id='type-id-37'/>
    <qualified-type-def type-id='type-id-21' const='yes' id='type-id-38'/>
    <pointer-type-def type-id='type-id-38' size-in-bits='64' id='type-id-39'/>
    <qualified-type-def type-id='type-id-18' const='yes' id='type-id-40'/>
    <reference-type-def kind='lvalue' type-id='type-id-40' size-in-bits='64' id='type-id-41'/>
    <qualified-type-def type-id='type-id-16' const='yes' id='type-id-42'/>
    <reference-type-def kind='lvalue' type-id='type-id-42' size-in-bits='64' id='type-id-43'/>
    <pointer-type-def type-id='type-id-42' size-in-bits='64' id='type-id-44'/>
    <qualified-type-def type-id='type-id-44' const='yes' id='type-id-45'/>
    <reference-type-def kind='lvalue' type-id='type-id-45' size-in-bits='64' id='type-id-46'/>
    <reference-type-def kind='lvalue' type-id='type-id-44' size-in-bits='64' id='type-id-47'/>
    <pointer-type-def type-id='type-id-9' size-in-bits='64' id='type-id-48'/>
    <reference-type-def kind='lvalue' type-id='type-id-16' size-in-bits='64' id='type-id-49'/>
    <reference-type-def kind='rvalue' type-id='type-id-16' size-in-bits='64' id='type-id-50'/>
    <pointer-type-def type-id='type-id-16' size-in-bits='64' id='type-id-51'/>
    <qualified-type-def type-id='type-id-51' const='yes' id='type-id-52'/>
    <reference-type-def kind='lvalue' type-id='type-id-52' size-in-bits='64' id='type-id-53'/>
    <pointer-type-def type-id='type-id-54' size-in-bits='64' id='type-id-55'/>
    <reference-type-def kind='lvalue' type-id='type-id-55' size-in-bits='64' id='type-id-56'/>
    <class-decl name='Dwfl' is-struct='yes' visibility='default' is-declaration-only='yes' id='type-id-12'/>
    <class-decl name='Dwfl_Module' is-struct='yes' visibility='default' is-declaration-only='yes' id='type-id-14'/>
    <class-decl name='perfsym_space' is-struct='yes' visibility='default' is-declaration-only='yes' id='type-id-20'/>
    <type-decl name='void' id='type-id-57'/>
    <namespace-decl name='std'>
      <typedef-decl name='size_t' type-id='type-id-16' id='type-id-58'/>
    </namespace-decl>
    <function-decl name='perfsym_dwfl_new' mangled-name='perfsym_dwfl_new' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_dwfl_new@@PERFSYM_1'>
      <return type-id='type-id-22'/>
    </function-decl>
    <function-decl name='perfsym_dwfl_update' mangled-name='perfsym_dwfl_update' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_dwfl_update@@PERFSYM_1'>
      <parameter type-id='type-id-39' name='space'/>
      <return type-id='type-id-22'/>
    </function-decl>
    <function-decl name='perfsym_dwfl_session' mangled-name='perfsym_dwfl_session' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_dwfl_session@@PERFSYM_1'>
      <return type-id='type-id-24'/>
    </function-decl>
    <function-decl name='perfsym_dwfl_module' mangled-name='perfsym_dwfl_module' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_dwfl_module@@PERFSYM_1'>
      <parameter type-id='type-id-9' name='address'/>
      <return type-id='type-id-28'/>
    </function-decl>
    <function-decl name='perfsym_dwfl_conflict' mangled-name='perfsym_dwfl_conflict' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_dwfl_conflict@@PERFSYM_1'>
      <parameter type-id='type-id-58' name='index'/>
      <parameter type-id='type-id-48' name='start'/>
      <parameter type-id='type-id-48' name='end'/>
      <return type-id='type-id-5'/>
    </function-decl>
    <function-decl name='perfsym_dwfl_free' mangled-name='perfsym_dwfl_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_dwfl_free@@PERFSYM_1'>
      <return type-id='type-id-57'/>
    </function-decl>
    <function-type size-in-bits='64' id='type-id-54'>
      <parameter type-id='type-id-23'/>
      <return type-id='type-id-57'/>
    </function-type>
  </abi-instr>
</abi-corpus>
